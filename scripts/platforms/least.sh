# The least version that pyproject.toml allows of each library, on Python 3.11.
. "$root/scripts/platforms/common.sh"

make_environment() {
  "$host_python" "$root/scripts/platforms/requirements.py" least >"$work/least.txt"
  # Of the tests' own tools, any version that suits those.
  test_tools | sed -n 's/==.*//p' >"$work/tools.txt"
  uv venv --python 3.11 --no-python-downloads "$1"
  uv pip install --python "$1" --only-binary :all: --requirements "$work/least.txt" --requirements "$work/tools.txt"
  uv pip install --python "$1" --no-deps rvt-py==2.2.3
}
prepare "$own/environment" make_environment "$root/pyproject.toml" "$root/tests/requirements.txt"
built=$(wheel)
uv pip install --python "$own/environment" --no-deps --reinstall "$built"
start_xvfb

python() { "$own/environment/bin/python" "$@"; }
# Old libraries warn of what newer ones have deprecated. NumPy itself hides the last warning, outside pytest.
test_options=(-Wignore::{,Pending}DeprecationWarning -W 'ignore:numpy.ndarray size changed')

only_if_asked "$@"
check 'main job' main_job
check 'self-test' self_test
check 'tests of files, formats, the command line and the API' tests tests/app tests/test_docs.py --ignore tests/app/ui
check 'tests of the window' tests tests/app/ui
