# Look-ups in the ament index, shared by the scripts in this folder.

# Prints the first sourced prefix that holds the package $1, and fails if none does.
prefix_of() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${AMENT_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    if [[ -e $prefix/share/ament_index/resource_index/packages/$1 ]]; then
      echo "$prefix"
      return
    fi
  done
  return 1
}
