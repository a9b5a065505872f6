# What tenon::core links to. The build and the installed package both read this, and set tenon_required.
find_package(Threads ${tenon_required})
find_package(fmt ${tenon_required})
set(tenon_dependencies Threads::Threads fmt::fmt)
