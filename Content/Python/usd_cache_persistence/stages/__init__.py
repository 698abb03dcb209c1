"""Which stages there are, and what each depends on."""
