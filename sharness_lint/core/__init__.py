"""The values that every floor shares. Nothing here touches the disk."""
