"""Small tools that know nothing of Unreal: safe file writing, locks, the clock, progress, units and wording."""
