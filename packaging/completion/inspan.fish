inspan completion fish | source
