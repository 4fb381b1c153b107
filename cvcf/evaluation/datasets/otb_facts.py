"""Facts of the OTB benchmark that its downloads leave out.

Frame ranges and attributes are those of Wu, Lim and Yang, "Object Tracking Benchmark", TPAMI 2015.
"""

ATTRIBUTES = {
    "IV": "illumination variation",
    "OPR": "out-of-plane rotation",
    "SV": "scale variation",
    "OCC": "occlusion",
    "DEF": "deformation",
    "MB": "motion blur",
    "FM": "fast motion",
    "IPR": "in-plane rotation",
    "OV": "out of view",
    "BC": "background clutter",
    "LR": "low resolution",
}
"""In the order of the flags in the MATLAB toolkit's attribute files."""

LABELLED_FRAMES = {
    "david": range(299, 770),
    "diving": range(215),
    "football1": range(74),
    "freeman3": range(460),
    "freeman4": range(283),
    "tiger1": range(354),
}

SKIPPED_LABELS = {"tiger1": 5}
"""The benchmark starts these sequences after their first label."""

TWO_TARGETS = ("human4", "jogging", "skating2")

OTHER_NAMES = {"human4.2": "human4"}
"""What published results call a target that is alone in its folder."""

_SEQUENCES_WITH = {
    "IV": """
        Basketball Box Car1 Car2 Car24 Car4 CarDark Coke Crowds David Doll FaceOcc2 Fish Human2 Human4
        Human7 Human8 Human9 Ironman KiteSurf Lemming Liquor Man Matrix Mhyang MotorRolling Shaking Singer1
        Singer2 Skating1 Skiing Soccer Sylvester Tiger1 Tiger2 Trans Trellis Woman
    """,
    "OPR": """
        Basketball Biker Bird2 Board Bolt Box Boy CarScale Coke Couple Crossing Dancer David David2 David3
        Dog Dog1 Doll DragonBaby Dudek FaceOcc2 FleetFace Football Football1 Freeman1 Freeman3 Freeman4 Girl
        Girl2 Gym Human2 Human3 Human6 Ironman Jogging Jump KiteSurf Lemming Liquor Matrix Mhyang
        MountainBike Panda RedTeam Rubik Shaking Singer1 Singer2 Skater Skater2 Skating1 Skating2 Skiing
        Soccer Surfer Sylvester Tiger1 Tiger2 Toy Trellis Twinnings Woman
    """,
    "SV": """
        Biker BlurBody BlurCar2 BlurOwl Board Box Boy Car1 Car2 Car24 Car4 CarScale ClifBar Couple Crossing
        Dancer David Diving Dog Dog1 Doll DragonBaby Dudek FleetFace Freeman1 Freeman3 Freeman4 Girl Girl2
        Gym Human2 Human3 Human4 Human5 Human6 Human7 Human8 Human9 Ironman Jump Lemming Liquor Matrix
        MotorRolling Panda RedTeam Rubik Shaking Singer1 Skater Skater2 Skating1 Skating2 Skiing Soccer
        Surfer Toy Trans Trellis Twinnings Vase Walking Walking2 Woman
    """,
    "OCC": """
        Basketball Biker Bird2 Bolt Box CarScale ClifBar Coke Coupon David David3 Doll DragonBaby Dudek
        FaceOcc1 FaceOcc2 Football Freeman4 Girl Girl2 Human3 Human4 Human5 Human6 Human7 Ironman Jogging
        Jump KiteSurf Lemming Liquor Matrix Panda RedTeam Rubik Singer1 Skating1 Skating2 Soccer Subway Suv
        Tiger1 Tiger2 Trans Walking Walking2 Woman
    """,
    "DEF": """
        Basketball Bird1 Bird2 BlurBody Bolt Bolt2 Couple Crossing Crowds Dancer Dancer2 David David3 Diving
        Dog Dudek FleetFace Girl2 Gym Human3 Human4 Human5 Human6 Human7 Human8 Human9 Jogging Jump Mhyang
        Panda Singer2 Skater Skater2 Skating1 Skating2 Skiing Subway Tiger1 Tiger2 Trans Walking Woman
    """,
    "MB": """
        Biker BlurBody BlurCar1 BlurCar2 BlurCar3 BlurCar4 BlurFace BlurOwl Board Box Boy Car1 Car2 ClifBar
        David Deer DragonBaby FleetFace Girl2 Human2 Human7 Human9 Ironman Jump Jumping Liquor MotorRolling
        Soccer Tiger1 Tiger2 Woman
    """,
    "FM": """
        Biker Bird1 Bird2 BlurBody BlurCar1 BlurCar2 BlurCar3 BlurCar4 BlurFace BlurOwl Board Boy Car1 Car2
        CarScale ClifBar Coke Couple Crossing Deer DragonBaby Dudek FleetFace Human6 Human7 Human9 Ironman
        Jump Jumping Lemming Liquor Matrix MotorRolling Skater2 Skating2 Soccer Surfer Tiger1 Tiger2 Toy
        Vase Woman
    """,
    "IPR": """
        Bird2 BlurBody BlurFace BlurOwl Bolt Box Boy CarScale ClifBar Coke Dancer David David2 Deer Diving
        Dog1 Doll DragonBaby Dudek FaceOcc2 FleetFace Football Football1 Freeman1 Freeman3 Freeman4 Girl Gym
        Ironman Jump KiteSurf Matrix MotorRolling MountainBike Panda RedTeam Rubik Shaking Singer2 Skater
        Skater2 Skiing Soccer Surfer Suv Sylvester Tiger1 Tiger2 Toy Trellis Vase
    """,
    "OV": """
        Biker Bird1 Board Box ClifBar DragonBaby Dudek Human6 Ironman Lemming Liquor Panda Suv Tiger2
    """,
    "BC": """
        Basketball Board Bolt2 Box Car1 Car2 Car24 CarDark ClifBar Coke Couple Coupon Crossing Crowds David3
        Deer Dudek Football Football1 Human3 Ironman Liquor Matrix Mhyang MotorRolling MountainBike Shaking
        Singer2 Skating1 Soccer Subway Trellis
    """,
    "LR": """
        Biker Box Car1 Deer Ironman MotorRolling Panda RedTeam Surfer Walking2
    """,
}


def attributes_of(video_name: str) -> tuple[str, ...]:
    """Empty for a name that is not OTB's."""
    return tuple(ATTRIBUTES[code] for code, names in _SEQUENCES_WITH.items() if video_name in names.split())
