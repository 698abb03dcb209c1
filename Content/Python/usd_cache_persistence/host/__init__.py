"""Job templates name `host.farm_task`, so it keeps this place."""
