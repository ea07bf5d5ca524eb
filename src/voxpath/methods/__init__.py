"""Methods: ways from a visit's features to class scores. `base.Method` is the interface."""
