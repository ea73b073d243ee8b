"""What JAX and PyTorch share."""
