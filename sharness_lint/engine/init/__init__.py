"""`init`: setting a repository up."""
