#!/usr/bin/env bash
# Computes the hydration free energy of ethanol, in the current folder.
#
#     run.sh [prepare|sample|analyse] [FLAG...]
#
# Without a stage it does all three. The flags, such as `-replex 500`, go to the mdrun that samples the windows.
#
#   MDRUN        The command for every run, `quadrille mdrun` by default. It may have flags, such as -nsteps.
#   MULTIDIR=no  Runs the windows one after another, as `gmx mdrun` must if it was built without MPI.
#
# Preparing needs gmx on PATH, and analysing needs a python3 that has alchemlyb.
set -euo pipefail
here=$(dirname "$0")
read -ra mdrun <<<"${MDRUN:-quadrille mdrun}"

prepare() {
    cp "$here/topol.top" .
    gmx -quiet solvate -cp "$here/solute.gro" -cs -p topol.top -o wet.gro

    gmx -quiet grompp -f "$here/em.mdp" -c wet.gro -o em.tpr
    "${mdrun[@]}" -deffnm em

    cat "$here/common.mdp" "$here/npt.mdp" >npt.mdp
    gmx -quiet grompp -f npt.mdp -c em.gro -o npt.tpr
    "${mdrun[@]}" -deffnm npt

    local lambdas state window
    read -ra lambdas < <(sed -n 's/^coul-lambdas *=//p' "$here/window.mdp")
    for state in "${!lambdas[@]}"; do
        printf -v window lambda%02d "$state"
        mkdir -p "$window"
        cat "$here/common.mdp" "$here/window.mdp" - <<<"init-lambda-state = $state" >"$window/grompp.mdp"
        gmx -quiet grompp -f "$window/grompp.mdp" -c npt.gro -t npt.cpt -o "$window/topol.tpr" -po "$window/mdout.mdp"
    done
}

sample() {
    if [ "${MULTIDIR:-yes}" = no ]; then
        for window in lambda*; do (cd "$window" && "${mdrun[@]}" "$@"); done
    else
        "${mdrun[@]}" -multidir lambda* "$@"
    fi
}

analyse() {
    python3 "$here/analyse.py" lambda*/dhdl.xvg
}

case ${1:-} in
prepare | sample | analyse) "$@" ;;
'' | -*)
    prepare
    sample "$@"
    analyse
    ;;
*)
    echo "There is no stage '$1'. The stages are prepare, sample and analyse." >&2
    exit 1
    ;;
esac
