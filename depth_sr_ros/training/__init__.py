"""Generated scenes, sensor models, networks and their fitting."""
