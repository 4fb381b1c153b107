"""Where frames come from: video files, images, cameras, stdin and network streams."""
