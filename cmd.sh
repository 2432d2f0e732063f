# shellcheck shell=bash
# Where jobs run. Any runner that keeps Kaldi's $cmd contract will do. For Slurm, edit
# conf/slurm.conf and use, for example:
#   export train_cmd="run_slurm.sh --mem 2G"
#   export decode_cmd="run_slurm.sh --mem 2G"
#   export cuda_cmd="run_slurm.sh --gpu 1 --num-threads 4"
export train_cmd=run_local.sh
export decode_cmd=run_local.sh
export cuda_cmd=run_local.sh
