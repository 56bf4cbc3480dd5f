"""Serializers, views and routes."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import include, path
from django.utils import timezone
from rest_framework import filters, generics, pagination, permissions, routers, serializers, viewsets
from rest_framework.authtoken.views import obtain_auth_token
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from .models import Author, Book, Loan


class MemberSerializer(serializers.ModelSerializer):
    password = serializers.CharField(write_only=True, min_length=8)

    class Meta:
        model = User
        fields = ("id", "username", "email", "password", "date_joined")

    def create(self, validated_data: dict[str, Any]) -> User:
        return User.objects.create_user(**validated_data)


class AuthorSerializer(serializers.HyperlinkedModelSerializer):
    class Meta:
        model = Author
        fields = ("id", "url", "name", "born", "books")
        read_only_fields = ("books",)


class BookSerializer(serializers.ModelSerializer):
    class Meta:
        model = Book
        fields = ("id", "url", "author", "title", "price", "created", "updated")


class LoanSerializer(serializers.ModelSerializer):
    class Meta:
        model = Loan
        fields = "__all__"


class SignUp(generics.CreateAPIView):
    serializer_class = MemberSerializer
    permission_classes = (permissions.AllowAny,)


class Authors(viewsets.ModelViewSet):
    queryset = Author.objects.order_by("id")
    serializer_class = AuthorSerializer


class Books(viewsets.ModelViewSet):
    queryset = Book.objects.order_by("id")
    serializer_class = BookSerializer
    filter_backends = (filters.SearchFilter, filters.OrderingFilter)
    search_fields = ("title", "author__name")


class Loans(viewsets.ModelViewSet):
    serializer_class = LoanSerializer
    permission_classes = (permissions.IsAuthenticated,)
    pagination_class = pagination.CursorPagination

    def get_queryset(self) -> QuerySet[Loan]:
        return Loan.objects.filter(member=self.request.user)

    def perform_create(self, serializer: LoanSerializer) -> None:
        serializer.save(member=self.request.user)

    @action(detail=True, methods=["post"], url_path="return")
    def give_back(self, *_args: Request, **_kwargs: str) -> Response:
        loan = self.get_object()
        loan.returned = timezone.now()
        loan.save()
        return Response(self.get_serializer(loan).data)


router = routers.DefaultRouter()
router.register("authors", Authors)
router.register("books", Books)
router.register("loans", Loans, basename="loan")

urlpatterns = [
    path("api/", include(router.urls)),
    path("api/members/", SignUp.as_view()),
    path("api/token/", obtain_auth_token),
]
