"""Plain PyTorch modules and pure loss functions. Throughout, a higher score means "try this sooner"."""
