#!/bin/bash
# Lays ROS 2 Jazzy out under the given folder, from wheels, and writes underlay.bash there to enter it.
# Run it inside the virtual environment that sees the distribution's NumPy, OpenCV and cv_bridge.
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
root=$(realpath --canonicalize-missing "$1")
prefix=$root/jazzy
site=$prefix/lib/$(python3 -c 'import sys; print("python%d.%d" % sys.version_info[:2])')/site-packages

rm -rf "$prefix" "$root"/{build,install,stand_ins}
python3 -m pip install --quiet --no-deps --no-warn-script-location --prefix "$prefix" \
    --requirement "$repository/scripts/ros-wheels.txt"

# The wheels' CMake files name the include folders of the machine that built them.
includes=$(python3 -c 'import numpy, sysconfig; print(sysconfig.get_path("include"), numpy.get_include(), sep=";")')
grep -rlZ --include='*.cmake' '"/opt/python/' "$prefix/share" | xargs -0 sed -i "s|\"/opt/python/[^\"]*\"|\"$includes\"|"

touch "$prefix/local_setup.sh" # colcon looks for one in every prefix.
libraries=$(printf ':%s' "$site"/*.libs)
cat >"$root/underlay.bash" <<END
. ${VIRTUAL_ENV@Q}/bin/activate
export ROS_VERSION=2 ROS_PYTHON_VERSION=3
export AMENT_PREFIX_PATH=${prefix@Q} CMAKE_PREFIX_PATH=${prefix@Q}
export LD_LIBRARY_PATH=${prefix@Q}/lib${libraries@Q}\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}
export PYTHONPATH=${site@Q}:${repository@Q}/test/nodes/stand_ins/python
END

set +u
. "$root/underlay.bash"
colcon --log-base /dev/null build --paths "$repository/test/nodes/stand_ins/tf2_msgs" \
    --build-base "$root/stand_ins/build" --install-base "$root/stand_ins/install"
echo ". ${root@Q}/stand_ins/install/local_setup.bash" >>"$root/underlay.bash"
printf '. %q/underlay.bash\n. %q/install/local_setup.bash\n' "$root" "$root" >"$root/setup.bash"
