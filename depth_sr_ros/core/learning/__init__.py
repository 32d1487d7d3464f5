"""What the `learned` method and its training share: the networks' inputs, their outputs and the model files."""
