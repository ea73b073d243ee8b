"""What single calls cost from Python."""
