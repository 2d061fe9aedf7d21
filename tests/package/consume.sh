#!/usr/bin/env bash
# Builds and runs the monitor outside the checkout, against one form of the package.
# usage: consume.sh installed|deb|fetched BUILD_DIR
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$2" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$checkout/apps/monitor" "$work/monitor"
prefix=$work/prefix/usr
project=$work/monitor
program=$work/build/nostos_monitor

case $1 in
  installed) cmake --install "$build" --prefix "$prefix" >/dev/null ;;
  deb)
    cpack --config "$build/CPackConfig.cmake" -B "$work/deb" >/dev/null
    dpkg-deb --extract "$work"/deb/nostos_*.deb "$work/prefix"
    [[ ! -e $prefix/include && $(dpkg-deb --field "$work"/deb/nostos_*.deb Depends) != *-dev* ]]
    for package in libnostos0 nostos-dev; do dpkg-deb --extract "$work"/deb/"$package"_*.deb "$work/prefix"; done
    ;;
  fetched)
    project=$work
    program=$work/build/monitor/nostos_monitor
    cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
include(FetchContent)
FetchContent_Declare(nostos GIT_REPOSITORY file://$checkout GIT_TAG $(git -C "$checkout" rev-parse HEAD))
FetchContent_MakeAvailable(nostos)
add_subdirectory(monitor)
END
    ;;
esac
if [[ $1 != fetched ]]; then
  "$prefix/bin/nostos" check "$prefix"/share/nostos/examples/debs2012/{source,query2}.pql >/dev/null
  ls "$prefix"/{lib/systemd/system/nostos.service,share/man/man1/nostos.1.gz,share/bash-completion/completions/nostos}
fi

# A library that was built with a sanitizer needs it in the program too.
flags=$(grep -om1 -- '-fsanitize=[a-z,]*' "$build/build.ninja" || true)
cmake -S "$project" -B "$work/build" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS="$flags" >/dev/null
cmake --build "$work/build" --parallel "$(nproc)"
alerts=$(printf '%s\n' '0 web1 3' 'watch idle load < 1' '10 web2 0.5' 'forget idle' '20 web2 0.5' '45 web2 0.5' | "$program" | sort)
diff <(echo "$alerts") <(printf '%s\n' '0 overloaded web1' '10 idle web2' '30 silent web1')
