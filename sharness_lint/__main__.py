from sharness_lint.cli import run

run()
