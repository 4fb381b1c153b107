"""Box refiners: pretrained networks that fit the edges of a target which the filters have found."""
