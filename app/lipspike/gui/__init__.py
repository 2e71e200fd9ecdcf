"""The Qt widgets. They draw the controller's state and forward input to it, on the GUI thread."""
