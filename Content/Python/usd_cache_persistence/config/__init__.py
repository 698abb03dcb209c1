"""Unreal's INI syntax, and the policy file."""
