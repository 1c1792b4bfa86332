from movielights.cli import main

main()
