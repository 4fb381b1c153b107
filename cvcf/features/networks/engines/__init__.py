"""What runs a network: ncnn on the base install, and torch where it is installed."""
