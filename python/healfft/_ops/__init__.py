"""Functions, points and lenses: what is built on cached plans."""
