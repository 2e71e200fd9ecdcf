"""The enrollment wizard and the other dialogs."""
