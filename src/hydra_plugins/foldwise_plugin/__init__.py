"""Foldwise's Hydra plugins. DVC finds them too, when it composes params.yaml."""
