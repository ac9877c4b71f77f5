quadrille_layer(core LINKS fmt::fmt)
