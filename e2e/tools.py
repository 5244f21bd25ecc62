"""The hook managers and the formatter that teams run beside memfiles."""

from e2e.clients import PREFIX

PACKAGES = ("husky@9.1.7", "lefthook@2.3.3", "lint-staged@15.5.2", "prettier@3.10.3")
PROGRAMS = PREFIX / "node_modules/.bin"
