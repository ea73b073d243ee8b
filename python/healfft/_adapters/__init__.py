"""What the modules that follow another package's interface share."""
