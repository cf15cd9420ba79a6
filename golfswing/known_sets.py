"""Other people's datasets that golfswing can import. We ship none of their data.

Each name is reserved for its importer, which takes the credit, terms and citation from here.
"""

from dataclasses import dataclass

from golfswing import home
from golfswing_schemas.manifest import About, Credit


@dataclass(frozen=True)
class KnownSet:
    credit: Credit
    authors: tuple[str, ...]
    citation: str
    #: What it has, in a few words.
    contents: str
    #: What the user's copy must hold, and the command that imports it.
    needs: str
    command: str
    #: What its importer writes under "import" in the recipe of the release.
    importer: str
    license: str = ""

    def about(self, name: str, version: str, description: str) -> About:
        """What a release of it says of itself. None of these sets may be redistributed."""
        credit = {"authors": self.authors, "license": self.license, "citation": self.citation}
        return About(name=name, version=version, description=description, **credit)

    def instructions(self) -> str:
        """Where to get it, under what terms, and what to run."""
        return (
            f"{self.credit.title} has {self.contents}.\n"
            f"  Get it from: {self.credit.url}\n"
            f"  Terms: {self.credit.terms}\n"
            f"  Then run: {self.command}\n"
            f"  FOLDER holds {self.needs}."
        )


KNOWN_SETS = {
    "golfdb": KnownSet(
        Credit(
            title="GolfDB",
            url="https://github.com/wmcnally/golfdb",
            terms="Its repository is under CC BY-NC 4.0: give credit, and make no commercial use. The clips "
            "are cut from other people's YouTube videos, and no terms are stated for them.",
        ),
        authors=(
            "McNally, William",
            "Vats, Kanav",
            "Pinto, Tyler",
            "Dulhanty, Chris",
            "McPhee, John",
            "Wong, Alexander",
        ),
        citation="""\
@inproceedings{mcnally2019golfdb,
  author = {McNally, William and Vats, Kanav and Pinto, Tyler and Dulhanty, Chris and McPhee, John and
    Wong, Alexander},
  title = {GolfDB: A Video Database for Golf Swing Sequencing},
  booktitle = {IEEE Conference on Computer Vision and Pattern Recognition Workshops},
  year = {2019}
}""",
        contents="1,400 clips with eight swing events",
        needs="golfDB.mat and videos_160/",
        command="golfswing-build import FOLDER --as golfdb",
        importer="golfdb",
    ),
    "penn-action": KnownSet(
        Credit(
            title="Penn Action",
            url="https://dreamdragon.github.io/PennAction/",
            terms="No licence is stated. Its authors ask that you cite their paper.",
        ),
        authors=("Zhang, Weiyu", "Zhu, Menglong", "Derpanis, Konstantinos"),
        citation="""\
@inproceedings{zhang2013actemes,
  author = {Zhang, Weiyu and Zhu, Menglong and Derpanis, Konstantinos},
  title = {From Actemes to Action: A Strongly-supervised Representation for Detailed Action Understanding},
  booktitle = {International Conference on Computer Vision},
  year = {2013}
}""",
        contents="166 golf swings with 13 joints in 2D",
        needs="labels/ and frames/",
        command="golfswing-build import FOLDER --as penn-action",
        importer="penn-action",
    ),
    home.PAPER: KnownSet(
        Credit(
            title="GolfPose",
            url="https://github.com/MingHanLee/GolfPose",
            terms="It is the authors' data, and may not be passed on. Ask them for it.",
        ),
        authors=("Lee, Ming-Han", "Zhang, Yu-Chen", "Wu, Kun-Ru", "Tseng, Yu-Chee"),
        citation="""\
@inproceedings{lee2025golfpose,
  author = {Lee, Ming-Han and Zhang, Yu-Chen and Wu, Kun-Ru and Tseng, Yu-Chee},
  title = {GolfPose: From Regular Posture to Golf Swing Posture},
  booktitle = {International Conference on Pattern Recognition},
  publisher = {Springer},
  pages = {387--402},
  year = {2025}
}""",
        contents="17,738 frames with golfer and club in 2D and 3D",
        needs="the files as the authors send them",
        command="golfswing-build import-golfpose FOLDER",
        importer="golfpose",
        license="The GolfPose Dataset End User License Agreement, at https://github.com/MingHanLee/GolfPose. "
        "In short: research and the training of models, commercial ones too, are allowed, with a citation. "
        "No image or annotation may be passed on or sold, nobody in it may be identified, and no "
        "endorsement may be implied.",
    ),
}
