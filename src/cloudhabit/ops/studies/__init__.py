"""What the sky and lidar pipelines share. A study is one task, with its data set and its rival models."""
