"""One module for each verb. Only `fix`, `approve` and `repin` write, through `project`."""
