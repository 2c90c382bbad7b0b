"""What every task and learner is made of: senses and bodies, the task, the policy and the step."""
