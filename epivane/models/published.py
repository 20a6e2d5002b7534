"""The five papers, and their networks at the sizes that they chose. The catalog and the reproductions share these."""

from epivane.models.architectures import Convolutional, Dense, Recurrent, Transformer

HONG = "Hong et al., PeerJ Computer Science 2021, doi:10.7717/peerj-cs.770"
MA = "Ma et al., Scientific Reports 2021, doi:10.1038/s41598-021-97037-5"
BEN_YAHIA = "Ben Yahia et al., Big Data Research 2021, doi:10.1016/j.bdr.2021.100286"
PANDIANCHERY = (
    "Pandianchery et al., 2022, Explainable AI Framework for COVID-19 Prediction in Different Provinces of India"
)
LI = "Li, Wang and Ma, Sustainability 2022, doi:10.3390/su141610393"

INDRNN = Recurrent("indrnn", (128,))
HONG_NETWORKS: tuple[Recurrent | Convolutional, ...] = (
    INDRNN,
    Recurrent("lstm", (128,)),
    Recurrent("lstm", (128,), bidirectional=True),
    Recurrent("gru", (128,)),
    Recurrent(
        "gru", (256, 128, 64, 32), bidirectional=True, layer_dropout=0.2, dropout=0.2, dense=(8, 4, 2), sigmoid=True
    ),
    Recurrent("lstm", (128, 64, 32), convolutions=(256, 256, 256), dropout=0.2, dense=(16, 8), sigmoid=True),
    Convolutional((16, 32, 32, 64), dropout=0.2, sigmoid=True),
)

MA_LSTM = Recurrent("lstm", (4,), dropout=0.02)

# The paper gives no sizes for the meta-learners, so each has those of the learner of its kind.
BEN_YAHIA_NETWORKS: dict[str, Recurrent | Dense | Convolutional] = {
    "lstm": Recurrent("lstm", (256, 256, 256), activation="relu", dropout=0.3),
    "dnn": Dense((256, 64, 16), dropout=0.2),
    "cnn": Convolutional((128, 32, 64), pooled=True, dropout=0.3),
}


def pandianchery_networks(width: int) -> tuple[Recurrent, ...]:
    """The text does not say how deep "stacked" is; we read two layers."""
    return tuple(
        network
        for widths in ((width,), (width, width))
        for network in (
            Recurrent("rnn", widths),
            Recurrent("lstm", widths, gates="hard-sigmoid"),
            Recurrent("gru", widths),
        )
    )


PANDIANCHERY_LSTM = Recurrent("lstm", (150,), gates="hard-sigmoid")

TRANSFORMER_GCN = Transformer("time")
# The paper gives no sizes for the three that it is compared with, so each has its width.
LI_NETWORKS = (TRANSFORMER_GCN, Transformer(), Recurrent("lstm", (128,)), Recurrent("gru", (128,)))
