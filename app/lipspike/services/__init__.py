"""The controller and the services that it owns. They use QtCore, and no widget."""
