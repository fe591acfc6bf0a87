# The array takes nearly all DSP slices.
config_op mul -impl fabric
