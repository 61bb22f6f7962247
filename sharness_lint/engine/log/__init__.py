"""`log`: the changes to policies, from the git history of the locks."""
