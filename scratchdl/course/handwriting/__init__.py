"""From a photo or a drawing of a digit to an image like MNIST's."""
