"""What has nothing to do with Unreal."""
