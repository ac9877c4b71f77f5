quadrille_layer(core SOURCES box.cpp topology.cpp LINKS fmt::fmt)
