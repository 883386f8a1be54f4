name: threads
jobs: null # all cores
address: null
memory_mb: 256 # for each thread's kernel matrices and neighbour blocks
cache: true # reuse finished work
