"""The capture thread and the recognition worker. They use no Qt."""
