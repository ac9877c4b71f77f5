quadrille_layer(core SOURCES box.cpp loose_exclusions.cpp topology.cpp LINKS fmt::fmt)
