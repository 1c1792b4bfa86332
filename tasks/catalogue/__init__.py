"""Which videos the library has, and which of them are one film."""
