# shellcheck shell=bash
# Set-up that the scripts share. They source it from the repository's root.

# install_packages GROUP...: installs those packages of the groups in scripts/packages.txt that are missing.
install_packages() {
  local group names name missing=()
  while read -r group names; do
    [[ " $* " == *" $group "* ]] || continue
    for name in $names; do
      [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] ||
        missing+=("$name")
    done
  done <scripts/packages.txt
  ((${#missing[@]} > 0)) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian: going on as if the like of these were installed: ${missing[*]}" >&2
    return 0
  fi
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# install_node: installs Debian's Node.js, for the canvas's page, unless the machine has one.
install_node() {
  command -v npm >/dev/null || install_packages page
}

# python_environment FOLDER REQUIREMENTS: makes a virtual environment, unless it has those requirements already.
python_environment() {
  local folder=$1 requirements=$2
  cmp --silent "$requirements" "$folder/requirements.txt" && return 0
  echo "Installing $requirements into $folder" >&2
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements" >&2
  cp "$requirements" "$folder/requirements.txt"
}

# build PRESET [TARGET]: configures and builds, with one job for each core.
build() {
  cmake --preset "$1" --log-level=WARNING >&2
  cmake --build --preset "$1" --target "${2:-all}" --parallel "$(nproc)" >&2
}

# configure_parquet PRESET: installs pyarrow under build/, and has the preset build the Parquet module against it.
configure_parquet() {
  python_environment build/arrow modules/parquet/requirements.txt
  local folder
  folder=$(build/arrow/bin/python -c 'import pyarrow; print(pyarrow.__path__[0])')
  cmake --preset "$1" --log-level=WARNING -DTENON_BUILD_PARQUET=ON -DTENON_PYARROW="$folder" >&2
}
