#!/usr/bin/env bash
# Computes the potential of mean force between Na+ and Cl- in water in three ways, in the current folder.
#
#     run.sh [prepare|umbrella|awh|metadynamics|analyse] [FLAG...]
#
# Without a stage it does all five. The flags, such as `-nsteps 50000`, go to the mdrun that samples.
#
#   MDRUN        The command for every run, `quadrille mdrun` by default.
#   MULTIDIR=no  Runs the folders one after another, as `gmx mdrun` must if it was built without MPI.
#
# Preparing and analysing need gmx on PATH, metadynamics needs PLUMED_KERNEL, and analysing needs a python3 that has
# NumPy and Matplotlib.
set -euo pipefail
here=$(dirname "$0")
read -ra mdrun <<<"${MDRUN:-quadrille mdrun}"

# Makes a folder's run input from common.mdp and the standard input. Each gets seeds of its own.
make_input() { # FOLDER
    mkdir -p "$1"
    cat "$here/common.mdp" - >"$1/grompp.mdp"
    gmx -quiet grompp -f "$1/grompp.mdp" -c npt.gro -n index.ndx -o "$1/topol.tpr" -po "$1/mdout.mdp"
}

prepare() {
    cp "$here/topol.top" .
    gmx -quiet solvate -cp "$here/ions.gro" -cs -p topol.top -o wet.gro

    gmx -quiet grompp -f "$here/em.mdp" -c wet.gro -o em.tpr
    "${mdrun[@]}" -deffnm em

    gmx -quiet select -s em.tpr -select '"System" all; "NA" name NA; "CL" name CL' -on index.ndx
    cat "$here"/{common,pair,npt}.mdp >npt.mdp
    gmx -quiet grompp -f npt.mdp -c em.gro -n index.ndx -o npt.tpr
    "${mdrun[@]}" -deffnm npt

    local centre run
    for centre in 0.{24..72..4}; do
        cat "$here"/{pair,umbrella}.mdp - <<<"pull-coord1-init = $centre" | make_input "umbrella$centre"
    done
    for run in {1..6}; do
        cat "$here"/{pair,awh}.mdp | make_input "awh$run"
        make_input "metadynamics$run" <"$here/metadynamics.mdp"
        cp "$here/plumed.dat" "metadynamics$run"
    done
}

sample() { # METHOD FLAG...
    if [ "${MULTIDIR:-yes}" = no ]; then
        for folder in "$1"*/; do (cd "$folder" && "${mdrun[@]}" "${@:2}"); done
    else
        "${mdrun[@]}" -multidir "$1"*/ "${@:2}"
    fi
}

umbrella() { sample umbrella "$@"; }
awh() { sample awh "$@"; }
metadynamics() { sample metadynamics -plumed plumed.dat "$@"; }
analyse() { python3 "$here/pmf.py" . "$@"; }

case ${1:-} in
prepare | umbrella | awh | metadynamics | analyse) "$@" ;;
'' | -*)
    prepare
    umbrella "$@"
    awh "$@"
    metadynamics "$@"
    analyse --plot pmf.png
    ;;
*)
    echo "There is no stage '$1'. The stages are prepare, umbrella, awh, metadynamics and analyse." >&2
    exit 1
    ;;
esac
