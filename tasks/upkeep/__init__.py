"""What a store holds, and removing what it no longer needs."""
