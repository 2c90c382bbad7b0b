"""Small neural networks: `network` plays them with numpy alone; `ppo` and `cloning` train them with JAX."""
