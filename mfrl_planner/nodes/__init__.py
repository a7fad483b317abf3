"""The ROS 2 nodes and their message conversion. Nothing else imports rclpy."""
