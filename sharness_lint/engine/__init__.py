"""A module or a folder for each verb. They return results, and print nothing."""
